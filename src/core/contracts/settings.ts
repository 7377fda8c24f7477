/** The settings that every format may read. A format adds its own through `settingsSchema`. */
export interface BaseSettings {
  format: string;
  floor: number;
  priceStep?: number;
  timeZone?: string;
}

import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const STYLE_NONCE = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')!.nonce;

export const theme = createTheme({
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  headings: { fontWeight: '650' },
  primaryColor: 'indigo',
  primaryShade: 7,
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  components: {
    Badge: { defaultProps: { variant: 'light', tt: 'none', radius: 'sm', fw: 600, miw: 'max-content' } },
    Card: { defaultProps: { withBorder: true, padding: 'lg' } },
    Checkbox: { defaultProps: { radius: 'sm' } },
    Modal: { defaultProps: { centered: true, closeButtonProps: { 'aria-label': 'Close' } } },
  },
});

/** Darker than the library's own, so that small text has enough contrast. */
export const themeVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--page': '#f6f7fb',
    '--mantine-color-dimmed': '#5f6977',
    '--mantine-color-gray-light-color': '#495057',
    '--mantine-color-teal-light-color': '#076b4d',
    '--mantine-color-teal-text': '#087f5b',
    '--mantine-color-red-light-color': '#b42323',
    '--mantine-color-red-text': '#c92a2a',
    '--mantine-color-yellow-light-color': '#7a5200',
  },
  dark: { '--page': '#1a1a1c', '--mantine-color-dimmed': '#a6a7ab' },
});

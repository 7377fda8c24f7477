import type { Status } from '../../parts/details.js';
import type { Sale } from '../../shared/sale-format.js';

export const SALE_ROUTE = '/v1/markets/{market}/sales/{sale}';

export const STATUSES: Record<Sale['status'], Status> = {
  open: ['teal', 'Open'],
  closing: ['yellow', 'Closing'],
  closed: ['gray', 'Closed'],
  cancelled: ['red', 'Called off'],
};

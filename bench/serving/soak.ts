import { queryOnce } from '../../test/support/postgres.js';
import { memoryMegabytes } from './rig.js';
import { databaseUrl, server, single } from './stage.js';

export async function soak() {
  for (let minute = 1; minute <= 10; minute++) {
    const { rate } = await single({ seconds: 60 });
    console.log(
      `Minute ${minute}: ${Math.round(rate)} auctions a second, ${memoryMegabytes(server.pid, 'VmRSS')} MB`,
    );
  }
  const [{ bytes }] = await queryOnce(
    databaseUrl,
    'SELECT pg_database_size(current_database()) / count(*) AS bytes FROM auction_keys',
  );
  console.log(`Peak memory ${memoryMegabytes(server.pid, 'VmHWM')} MB. A new auction takes ${bytes} bytes`);
}

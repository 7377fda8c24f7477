// onnxruntime-node ships its CPU build, and then its install script downloads GPU libraries that Outcry never uses.
// That fails where only an npm registry can be reached, and neither `allowScripts` nor `.npmrc` here reaches those
// who install this package. npm runs every preinstall script first, so this one can empty that one.
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const isChosenByUser =
  process.env.ONNXRUNTIME_NODE_INSTALL || process.env.npm_config_onnxruntime_node_install;

if (!isChosenByUser) {
  try {
    const script = createRequire(import.meta.url).resolve('onnxruntime-node/script/install.js');
    // Removed first, since it may be a hard link into a store that other projects share.
    rmSync(script);
    writeFileSync(
      script,
      '// Emptied by outcry, which needs no GPU. Set ONNXRUNTIME_NODE_INSTALL=true and reinstall to get one.\n',
    );
  } catch (error) {
    // In a clone, npm may run this before it has fetched any dependency.
    if (error.code !== 'MODULE_NOT_FOUND') throw error;
  }
}

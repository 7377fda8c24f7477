#!/bin/sh
# Cuts node_modules down to what the service loads on this system. The image is built with it.
set -eu

# Prisma's client names Prisma's tools as optional peers, which npm would otherwise keep.
npm prune --omit=dev --legacy-peer-deps --ignore-scripts --no-save --no-audit --no-fund

system=$(node -p 'process.platform + "/" + process.arch')
find node_modules/onnxruntime-node/bin -mindepth 3 -maxdepth 3 ! -path "*/$system" -exec rm -r {} +
find node_modules/@prisma/client/runtime -name 'query_compiler_*' ! -name '*small_bg.postgresql*' -delete

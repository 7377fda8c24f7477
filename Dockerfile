FROM node:24-bookworm-slim AS build
WORKDIR /app
# ONNX Runtime's install script only fetches GPU libraries, which Outcry does not use.
ENV ONNXRUNTIME_NODE_INSTALL=skip
COPY . .
RUN npm ci && scripts/keep-runtime-modules.sh

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/migrations migrations
COPY --from=build /app/dist dist
RUN install -d -o node -g node /data
USER node
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 DATA_DIR=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health/ready`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/apps/cli/main.js"]
CMD ["serve"]

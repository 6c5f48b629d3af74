# From the project's root: docker build -f deploy/Dockerfile -t toolnines .
# Debian and not Alpine, since the embedded ClickHouse has no musl build.
FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/rules rules
COPY --from=build /app/templates templates
COPY --from=build /app/dist dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/toolnines && install -d -o 1000 -g 1000 /data
ENV NODE_ENV=production TOOLNINES_HOST=0.0.0.0 TOOLNINES_DATA=/data
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
VOLUME /data
EXPOSE 4317 4318
HEALTHCHECK --interval=15s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:4318/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["toolnines"]
CMD ["serve"]

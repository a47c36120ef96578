# The dependencies are plain JavaScript, so one build on the builder's own platform serves every architecture.
FROM --platform=$BUILDPLATFORM node:24-alpine AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY hooks hooks
COPY lib lib
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-alpine
WORKDIR /app
# For the commands that read the cluster, such as the CronJob's sweep. The service does not use it.
COPY --from=registry.k8s.io/kubectl:v1.34.1 /bin/kubectl /usr/bin/kubectl
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
ENV NODE_ENV=production
ENV HOST=0.0.0.0
# A number, so that the kubelet can check runAsNonRoot.
USER 1000:1000
EXPOSE 8080
# Each request is tens of kilobytes of short-lived JSON, for which V8 would let the heap grow to several times its use.
ENTRYPOINT ["node", "--optimize-for-size", "/app/dist/hooks/main.js"]
CMD ["serve"]

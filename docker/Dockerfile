# From the top of the checkout: docker build -f docker/Dockerfile -t lockstep .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
ARG DEBIAN_FRONTEND=noninteractive
WORKDIR /source
COPY scripts/common.sh scripts/packages.txt scripts/
RUN bash -c 'source scripts/common.sh && need build deb cross wasm'
COPY . .
# The games' .wasm files, with which the page predicts, come first.
RUN scripts/cross.sh wasm \
    && cmake --preset demo -DLOCKSTEP_WERROR=OFF \
    && cmake --build --preset demo \
    && cpack --config build/demo/CPackConfig.cmake -B build/deb

FROM ${BASE}
ARG DEBIAN_FRONTEND=noninteractive
COPY --from=build /source/build/deb/*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/*.deb ca-certificates \
    && apt-get clean \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin lockstep \
    && install -d -o lockstep -g lockstep /data
COPY docker/healthcheck.sh /usr/local/bin/lockstep-healthcheck

# A number, so that Kubernetes can see that it is not root.
USER 10001:10001
# The recordings and the server's keys. Keep both to resume after a crash.
WORKDIR /data
VOLUME /data
EXPOSE 7777/udp 7780/tcp
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD ["lockstep-healthcheck"]
ENTRYPOINT ["lockstep"]
CMD ["serve", "--bind", "0.0.0.0", "--resume", "--json"]

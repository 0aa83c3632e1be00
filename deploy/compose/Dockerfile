# From the repository's root: docker build -f deploy/compose/Dockerfile -t recalld .
# Debian 13, because the librdkafka of Debian 12 cannot log in to Kafka 4 with SCRAM.
FROM debian:13 AS build
WORKDIR /src
COPY . .
# cpack needs dpkg-dev and file to work out the package's dependencies.
RUN apt-get update \
 && apt-get install -y --no-install-recommends dpkg-dev file \
 && ./dev build \
 && cd build \
 && cpack -G DEB

FROM debian:13-slim
# ca-certificates is for Kafka brokers that use TLS. A new volume takes the owner of the folder it covers.
RUN --mount=from=build,source=/src/build,target=/build \
    apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates /build/recalld_*.deb \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 -m 0700 /var/lib/recalld
USER 10001:10001
ENV STATE_DIRECTORY=/var/lib/recalld
VOLUME /var/lib/recalld
EXPOSE 19647 19648
ENTRYPOINT ["/usr/bin/recalld"]
CMD ["serve", "--config", "/etc/recalld/recalld.yaml"]

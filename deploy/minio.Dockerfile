# MinIO from conda-forge's build, which is the one that the tests run.
FROM mambaorg/micromamba:2 AS fetch
RUN micromamba install --yes --name base --override-channels --channel conda-forge \
    minio-server=2025.01.20.14.49.07

FROM debian:stable-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home minio \
    && install --directory --owner minio --group minio /data
COPY --from=fetch /opt/conda/bin/minio /usr/local/bin/minio
USER 10001:10001
VOLUME /data
EXPOSE 9000
CMD ["minio", "server", "/data"]

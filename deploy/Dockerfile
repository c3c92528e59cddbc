# docker build --file deploy/Dockerfile --tag mammetry:0.1.0 .
FROM python:3.11-slim AS build
WORKDIR /source
COPY requirements requirements
RUN python -m venv /opt/mammetry \
    && /opt/mammetry/bin/pip install --no-cache-dir --require-hashes -r requirements/runtime.txt \
    && pip install --no-cache-dir --require-hashes -r requirements/build.txt
COPY pyproject.toml README.md LICENSE ./
COPY core core
COPY workers workers
COPY api api
RUN python -m hatchling build --target wheel \
    && /opt/mammetry/bin/pip install --no-cache-dir --no-deps --no-index dist/*.whl

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/mammetry mammetry
COPY --from=build /opt/mammetry /opt/mammetry
# The install is read-only, so numba keeps its compiled code in the home folder.
ENV PATH=/opt/mammetry/bin:$PATH \
    HOME=/var/lib/mammetry \
    MAMMETRY_DATA=/var/lib/mammetry \
    NUMBA_CACHE_DIR=/var/lib/mammetry/numba \
    OMP_NUM_THREADS=1 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/mammetry
VOLUME /var/lib/mammetry
EXPOSE 8000 11112
CMD ["mammetry", "serve", "--host", "0.0.0.0"]

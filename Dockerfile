# docs/guide/deploying.md shows how to run the desk, or suggestions alone, from this image.
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/rubrika && /opt/rubrika/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/rubrika /opt/rubrika
ENV PATH=/opt/rubrika/bin:$PATH NUMBA_CACHE_DIR=/var/cache/rubrika
RUN useradd --uid 1000 --create-home rubrika && install -d -o rubrika /data /var/cache/rubrika
USER 1000
WORKDIR /data
# Compiles the kernels now, so that a container starts in seconds.
COPY examples /opt/examples
RUN rubrika train /opt/examples/catalogue.csv --scheme /opt/examples/scheme.csv -o warm.rubrika \
    && rubrika classify warm.rubrika /opt/examples/backlog.jsonl --explain -o warm.jsonl \
    && rm warm.rubrika warm.jsonl
ENV RUBRIKA_HOST=0.0.0.0 RUBRIKA_PORT=5000 RUBRIKA_DATABASE=/data/rubrika.sqlite RUBRIKA_ACCESS_LOG=-
VOLUME /data
EXPOSE 5000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client, os, sys; server = http.client.HTTPConnection('127.0.0.1', int(os.environ['RUBRIKA_PORT'])); server.request('GET', '/ready'); sys.exit(server.getresponse().status != 200)"]
ENTRYPOINT ["rubrika"]
CMD ["serve"]

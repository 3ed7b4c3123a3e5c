# Build from the repository's root: docker build --file docker/Dockerfile .
FROM python:3.13-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /source/
COPY hark /source/hark
COPY templates /source/templates
COPY static /source/static
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -rf /source

RUN useradd --uid 1000 --create-home hark \
    && install --directory --owner hark --mode 700 /data
USER hark
ENV HARK_DATA_DIR=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 4275

# urllib would send this through HTTP_PROXY.
HEALTHCHECK --interval=15s --timeout=15s --start-period=60s \
    CMD ["python", "-c", "import http.client as http; hark = http.HTTPConnection('127.0.0.1', 4275); hark.request('GET', '/healthz'); exit(hark.getresponse().status != 200)"]
ENTRYPOINT ["hark"]
CMD ["serve", "--host", "0.0.0.0"]

# The service. Untested: no container engine was at hand to build it.
FROM python:3.12-slim

COPY pyproject.toml README.md /build/
COPY src /build/src
RUN pip install --no-cache-dir "/build[server,postgres]" \
    && rm -r /build \
    && useradd --uid 1000 samecrash \
    && install --directory --owner samecrash /data

USER samecrash
WORKDIR /data
VOLUME /data
ENV SAMECRASH_HOST=0.0.0.0 NUMBA_CACHE_DIR=/data/.numba XDG_CACHE_HOME=/data/.cache
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["samecrash"]
CMD ["serve"]

FROM debian:bookworm-slim

# Redis is for a container without IVY_REDIS_URL. tini reaps what a killed worker leaves behind.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bubblewrap ca-certificates git python3 python3-venv redis-server tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 ivy

WORKDIR /opt/ivy
COPY scripts/install scripts/
COPY requirements.lock requirements-postgres.lock ./
RUN export PIP_NO_CACHE_DIR=1 \
    && scripts/install requirements.lock \
    && scripts/install requirements-postgres.lock

COPY . .
RUN .venv/bin/python -m compileall -q bot config guard workers \
    && chmod -R a+rX bot config guard workers scripts run pyproject.toml *.lock \
    && printf '#!/bin/sh\nexec /opt/ivy/run "$@"\n' >/usr/local/bin/ivy \
    && chmod 755 /usr/local/bin/ivy

USER 1000:1000
WORKDIR /home/ivy
ENV LANG=C.UTF-8 IVY_WEB_HOST=0.0.0.0 IVY_WEB_PORT=8765
# The home folder, .ivy, and beside it the cache of downloaded models.
VOLUME /home/ivy
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD no_proxy=127.0.0.1 python3 -c "import urllib.request as r; r.urlopen('http://127.0.0.1:$IVY_WEB_PORT/healthz')"
ENTRYPOINT ["tini", "--", "ivy"]

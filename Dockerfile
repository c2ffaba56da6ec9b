FROM python:3.11-slim AS build
# Empty leaves out the keyless model's libraries.
ARG EXTRAS=local
WORKDIR /source
COPY . .
RUN python -m venv /opt/reviewhub \
    && /opt/reviewhub/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /data --shell /usr/sbin/nologin reviewhub \
    && install --directory --owner reviewhub --group reviewhub --mode 700 /data
COPY --from=build /opt/reviewhub /opt/reviewhub
ENV PATH=/opt/reviewhub/bin:$PATH REVIEWHUB_DATA=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]
CMD ["reviewhub", "serve", "--host", "0.0.0.0"]

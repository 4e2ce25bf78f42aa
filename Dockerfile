FROM python:3.13-slim-trixie AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# Dependencies first, so that a change to the code reuses their layer. The environment gets no pip of its own.
COPY requirements.txt ./
RUN python -m venv --without-pip /opt/digestbot \
    && pip --python /opt/digestbot/bin/python install --only-binary :all: --requirement requirements.txt
COPY pyproject.toml README.md LICENSE app.yml ./
COPY templates templates
COPY bot bot
RUN pip --python /opt/digestbot/bin/python install --no-deps . \
    && pip --python /opt/digestbot/bin/python check

FROM python:3.13-slim-trixie
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data digestbot \
    && install -d -o digestbot -g digestbot -m 0700 /data
COPY --from=build /opt/digestbot /opt/digestbot
ENV PATH=/opt/digestbot/bin:$PATH PYTHONUNBUFFERED=1 HOST=0.0.0.0 PORT=3000 DATA_DIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT']), timeout=4); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["digestbot"]
CMD ["serve"]

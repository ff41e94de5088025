# Build from the top of a clone: docker build -f examples/container/Dockerfile .
ARG BASE=debian:bookworm-slim
FROM $BASE

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10300 edge-spec \
    && install -d -o edge-spec /data

COPY pyproject.toml README.md /src/
COPY edge_spec /src/edge_spec
COPY tokenmap_builder /src/tokenmap_builder
RUN python3 -m venv /opt/edge-spec \
    && /opt/edge-spec/bin/pip install --no-cache-dir "/src[serve]" \
    && rm -rf /src
COPY examples/container/start.py /opt/start.py

ENV PATH=/opt/edge-spec/bin:$PATH EDGE_SPEC_CACHE=/data/cache HF_HOME=/data/cache/huggingface
VOLUME /data
EXPOSE 10300

# Only the Supervisor sets BUILD_ARCH. Its /data is root's, so start.py hands that over first.
ARG BUILD_ARCH
ARG RUN_AS=${BUILD_ARCH:+root}
USER ${RUN_AS:-edge-spec}

# The first start downloads the model and compiles the kernels.
HEALTHCHECK --start-period=15m --timeout=10s CMD ["python", "/opt/start.py", "--health"]
ENTRYPOINT ["python", "/opt/start.py"]

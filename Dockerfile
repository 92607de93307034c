# Both stages need the same Python: the virtual environment links to its interpreter.
ARG PYTHON_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
RUN python3 -m venv /opt/builder && python3 -m venv --without-pip /opt/crossfoot

# Dependencies come first, so that a change to the code reuses their layer.
COPY requirements/runtime.txt requirements/dev.txt requirements/
RUN /opt/builder/bin/pip install --constraint requirements/dev.txt hatchling \
 && /opt/builder/bin/pip --python /opt/crossfoot install --no-deps --only-binary :all: \
        --requirement requirements/runtime.txt

COPY pyproject.toml README.md LICENSE ./
COPY schemas schemas
COPY consumer consumer
RUN /opt/builder/bin/hatchling build --target wheel \
 && /opt/builder/bin/pip --python /opt/crossfoot install --no-deps dist/*.whl \
 && /opt/builder/bin/pip --python /opt/crossfoot check

FROM ${PYTHON_IMAGE}
LABEL org.opencontainers.image.title="Crossfoot" \
      org.opencontainers.image.licenses="MIT"
RUN useradd --uid 10001 --user-group --home-dir /var/lib/crossfoot --shell /usr/sbin/nologin crossfoot \
 && install --directory --owner 10001 --group 10001 /var/lib/crossfoot
COPY --from=build /opt/crossfoot /opt/crossfoot
ENV PATH=/opt/crossfoot/bin:/usr/local/bin:/usr/bin:/bin \
    PYTHONUNBUFFERED=1 \
    CROSSFOOT_STATE_DIR=/var/lib/crossfoot \
    CROSSFOOT_METRICS_HOST=0.0.0.0 \
    CROSSFOOT_METRICS_PORT=9464
WORKDIR /var/lib/crossfoot
# A number, or Kubernetes cannot tell that the user is not root.
USER 10001:10001
EXPOSE 9464
ENTRYPOINT ["crossfoot"]
CMD ["run"]

# See docs/deploy.md. For a release, pin this too: --build-arg BASE=debian:13-slim@sha256:DIGEST
ARG BASE=debian:13-slim

FROM ${BASE} AS system
# The system's own Python, since the sandbox shows /usr to the code that it runs.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap ca-certificates libseccomp2 python3 tini \
 && rm -rf /var/lib/apt/lists/*

FROM system AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv
WORKDIR /src
COPY requirements requirements
RUN python3 -m venv /opt/build \
 && /opt/build/bin/pip install --require-hashes --only-binary :all: -r requirements/build.txt
ARG EXTRAS="postgres documents embeddings otel"
# The environment that is shipped gets no pip of its own.
RUN python3 -m venv --without-pip /opt/tallygate \
 && /opt/build/bin/pip --python /opt/tallygate/bin/python install --require-hashes --only-binary :all: \
      $(printf ' -r requirements/%s.txt' base $EXTRAS)
COPY LICENSE README.md pyproject.toml ./
COPY scripts/build_hook.py scripts/
COPY src src
RUN /opt/build/bin/hatchling build --target wheel \
 && /opt/build/bin/pip --python /opt/tallygate/bin/python install --no-index --no-deps dist/*.whl

FROM system
RUN groupadd --gid 10001 tallygate \
 && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/tallygate tallygate \
 && install --directory --owner 10001 --group 10001 --mode 0700 /var/lib/tallygate
COPY --from=build /opt/tallygate /opt/tallygate
ENV PATH=/opt/tallygate/bin:$PATH TALLYGATE_HOME=/var/lib/tallygate/state
USER 10001:10001
WORKDIR /var/lib/tallygate
EXPOSE 8700
HEALTHCHECK --interval=10s --start-period=60s CMD ["python3", "-c", \
  "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8700); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
# tini reaps what stdio servers leave behind.
ENTRYPOINT ["tini", "--", "tallygate"]
CMD ["serve", "--host", "0.0.0.0"]

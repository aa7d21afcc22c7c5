# From the repository's root: docker build --file deploy/Dockerfile --tag pressrun .
FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/pressrun
WORKDIR /source
COPY requirements.txt ./
RUN /opt/pressrun/bin/pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml requirements-dev.txt README.md LICENSE ./
COPY src src
# The versions of what signing needs are pinned with those for development.
RUN /opt/pressrun/bin/pip install --no-cache-dir --constraint requirements-dev.txt '.[sign]' \
    && /opt/pressrun/bin/pip check


FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        chromium-headless-shell tini fontconfig \
        fonts-liberation fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 pressrun
COPY --from=build /opt/pressrun /opt/pressrun

ENV PATH=/opt/pressrun/bin:$PATH
USER 10001
WORKDIR /home/pressrun
EXPOSE 8080
# A killed browser leaves children, and only an init reaps them.
ENTRYPOINT ["tini", "--", "pressrun"]
CMD ["api", "--host", "0.0.0.0"]

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY build build
COPY data data
COPY src src
RUN cargo build --release --locked

# Node and Python are here for the servers, which mcpcheck starts.
FROM node:22-bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir uv \
    && ln -s /opt/uv/bin/uv /opt/uv/bin/uvx /usr/local/bin/
COPY --from=build /src/target/release/mcpcheck /usr/local/bin/mcpcheck
USER node
WORKDIR /home/node/project
ENTRYPOINT ["mcpcheck"]
CMD ["--help"]

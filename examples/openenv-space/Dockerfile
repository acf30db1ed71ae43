# The build context is the root of the vendmarket checkout:
#   docker build -f examples/openenv-space/Dockerfile -t vendmarket-openenv .
FROM python:3.12-slim

COPY . /src
RUN pip install --no-cache-dir '/src[openenv]' && rm -rf /src

# A Space runs its container as user 1000.
RUN useradd --create-home --uid 1000 player
USER player
WORKDIR /home/player

ENV SCENARIO=vendsim REWARD=sparse
EXPOSE 7860
# A Space sets SPACE_HOST to its public name.
CMD ["sh", "-c", "exec vendmarket serve \"$SCENARIO\" --protocol openenv --reward \"$REWARD\" --host 0.0.0.0 --port 7860 --allow-host \"${SPACE_HOST:-localhost}\""]

# The bot with a durable Redis. docs/install.md says how to fill secrets/.
name: humangate

services:
  humangate:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    environment:
      HUMANGATE_PUBLIC_URL: ${HUMANGATE_PUBLIC_URL:?set it in .env to the address at which the forge reaches the bot}
      HUMANGATE_REDIS_URL_FILE: /run/secrets/redis_url

      HUMANGATE_GITEA_URL: ${HUMANGATE_GITEA_URL:?set it in .env, or switch compose.yaml to GitHub}
      HUMANGATE_GITEA_TOKEN_FILE: /run/secrets/forge_key
      HUMANGATE_GITEA_WEBHOOK_SECRET_FILE: /run/secrets/webhook_secret
      # For GitHub, these in place of the three above:
      # HUMANGATE_GITHUB_APP_ID: ${HUMANGATE_GITHUB_APP_ID:?set it in .env}
      # HUMANGATE_GITHUB_PRIVATE_KEY_FILE: /run/secrets/forge_key
      # HUMANGATE_GITHUB_WEBHOOK_SECRET_FILE: /run/secrets/webhook_secret

      # Where Gitea's runners get actions, so that a new pin of one can be routine.
      HUMANGATE_ACTIONS_URL: ${HUMANGATE_ACTIONS_URL:-}
    secrets: [forge_key, webhook_secret, redis_url]
    ports:
      - 127.0.0.1:8080:8080 # for a proxy that adds TLS
    networks: [default, store]
    volumes:
      - mirrors:/data
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  redis:
    image: redis:8-alpine
    user: redis
    # Each write is on disk before the bot acknowledges a delivery. The password
    # matters even here: whoever can write to Redis can forge an approval.
    command: redis-server --include /run/secrets/redis_auth --appendonly yes --appendfsync always --maxmemory 512mb --maxmemory-policy noeviction
    mem_limit: 1g # twice maxmemory, for rewriting its log
    secrets: [redis_auth]
    networks: [store]
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q NOAUTH
      interval: 5s
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

networks:
  store:
    internal: true

volumes:
  mirrors:
  redis:

secrets:
  forge_key:
    file: secrets/forge_key
  webhook_secret:
    file: secrets/webhook_secret
  redis_url:
    file: secrets/redis_url
  redis_auth:
    file: secrets/redis_auth

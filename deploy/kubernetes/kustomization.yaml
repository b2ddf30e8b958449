# Set the image and the settings here. docs/install.md says how to make the Secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: humangate

resources:
  - humangate.yaml
  - redis.yaml # leave it out if you have a durable Redis

images:
  - name: humangate
    newName: registry.example.com/humangate
    newTag: 1.0.0

configMapGenerator:
  - name: humangate
    literals:
      - HUMANGATE_PUBLIC_URL=https://humangate.example.com
      - HUMANGATE_REDIS_URL_FILE=/secrets/redis_url

      - HUMANGATE_GITEA_URL=https://gitea.example.com
      - HUMANGATE_GITEA_TOKEN_FILE=/secrets/forge_key
      - HUMANGATE_GITEA_WEBHOOK_SECRET_FILE=/secrets/webhook_secret
      # For GitHub, these in place of the three above:
      # - HUMANGATE_GITHUB_APP_ID=123456
      # - HUMANGATE_GITHUB_PRIVATE_KEY_FILE=/secrets/forge_key
      # - HUMANGATE_GITHUB_WEBHOOK_SECRET_FILE=/secrets/webhook_secret

# From the top of the checkout: docker build -f deploy/Dockerfile -t humangate .

FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# By name, so that no secret that lies in the checkout ends up in a layer.
COPY bot bot
COPY cmd cmd
COPY config config
COPY forge forge
COPY gate gate
COPY internal internal
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/humangate ./cmd/humangate

FROM alpine:3.23
RUN apk add --no-cache ca-certificates git \
 && addgroup -g 10001 humangate \
 && adduser -D -H -h /data -u 10001 -G humangate humangate \
 && install -d -m 700 -o humangate -g humangate /data
COPY --from=build /out/humangate /usr/local/bin/humangate
# As numbers, which Kubernetes needs for runAsNonRoot.
USER 10001:10001
ENV HUMANGATE_LISTEN=:8080 HUMANGATE_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["wget", "-q", "-Y", "off", "-O", "/dev/null", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["humangate"]
CMD ["serve"]

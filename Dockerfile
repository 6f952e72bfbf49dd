FROM golang:1.26 AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /sluice ./cmd/sluice

# Workflows need a shell, and S3 and Kafka the authorities' certificates.
FROM debian:stable-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /sluice /usr/local/bin/
RUN useradd --create-home sluice
USER sluice
WORKDIR /home/sluice
ENTRYPOINT ["sluice"]
CMD ["--help"]

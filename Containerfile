# The command alone, with no shell. Run scripts/static-binary, and then:
#   buildah build -t redisson-queue -f Containerfile dist
FROM scratch
COPY redisson-queue /usr/local/bin/redisson-queue
COPY ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
USER 65532:65532
EXPOSE 8790 9464
ENTRYPOINT ["/usr/local/bin/redisson-queue"]
CMD ["--help"]

package services

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// brokerSettings has the node, its folder, the PEM file, the password, the
// controller's address, and the node's listeners and roles.
const brokerSettings = `node.id=%d
log.dirs=%s/data
ssl.keystore.type=PEM
ssl.keystore.location=%s
ssl.truststore.type=PEM
ssl.truststore.location=%[3]s
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_sluice="%s";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
controller.quorum.voters=1@%s
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
listeners=%s
process.roles=%s
auto.create.topics.enable=false
offsets.topic.replication.factor=2
offsets.topic.num.partitions=2
transaction.state.log.replication.factor=2
transaction.state.log.num.partitions=4
transaction.state.log.min.isr=1
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=5000
group.initial.rebalance.delay.ms=0
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=8388608
`

// startKafka starts two brokers, the first of which is the controller too. Each has a
// plain listener, one that wants a client's certificate, and one with SASL over TLS.
func startKafka(ctx context.Context, folder string) (map[string]string, error) {
	classPath, err := ClassPath(ctx, "org.apache.kafka:kafka_2.13:4.3.1", "org.slf4j:slf4j-simple:1.7.36")
	pemFile, password, ports := filepath.Join(folder, "loopback.pem"), rand.Text(), freePorts(7)
	if err := errors.Join(err, writeCertificate(pemFile)); err != nil {
		return nil, err
	}
	var starting errgroup.Group
	for node := 1; node <= 2; node++ {
		name, own, roles := fmt.Sprint("kafka/broker-", node), ports[3*node-2:], "broker"
		listeners := fmt.Sprintf("PLAINTEXT://%s,SSL://%s,SASL_SSL://%s", loopback(own[0]), loopback(own[1]), loopback(own[2]))
		if node == 1 {
			listeners, roles = listeners+",CONTROLLER://"+loopback(ports[0]), "broker,controller"
		}
		settings := pathOf(name, "server.properties")
		format := java(classPath, "-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", "format", "-t", "SluiceSluiceSluiceTest", "-c", settings)
		for _, bits := range []int{256, 512} {
			format = append(format, "--add-scram", fmt.Sprintf("SCRAM-SHA-%d=[name=sluice,password=%s]", bits, password))
		}
		starting.Go(func() error {
			err := errors.Join(
				define(name, server{Args: java(classPath, "-Xms512m", "-Xmx512m", "kafka.Kafka", settings), Address: loopback(own[0]), Says: "Kafka Server started"}),
				os.WriteFile(settings, fmt.Appendf(nil, brokerSettings, node, pathOf(name, ""), pemFile, password, loopback(ports[0]), listeners, roles), 0o600))
			if err = errors.Join(err, run(ctx, format...)); err != nil {
				return err
			}
			return start(ctx, name)
		})
	}
	both := func(listener int) string { return loopback(ports[1+listener]) + "," + loopback(ports[4+listener]) }
	return map[string]string{
		"KAFKA_BROKERS": both(0), "KAFKA_TLS_BROKERS": both(1), "KAFKA_SASL_BROKERS": both(2),
		"KAFKA_PEM": pemFile, "KAFKA_PASSWORD": password, "KAFKA_CLASSPATH": classPath,
	}, starting.Wait()
}

// writeCertificate writes a key with its own certificate, for servers on loopback and their clients.
func writeCertificate(path string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "sluice"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	private, other := x509.MarshalPKCS8PrivateKey(key)
	content := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	return errors.Join(err, other, os.WriteFile(path, content, 0o600))
}

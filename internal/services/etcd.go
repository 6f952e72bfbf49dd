package services

import "context"

// etcdServer serves ETCD_ENDPOINTS.
const etcdServer = "etcd/etcd"

// startEtcd starts a cluster of one member.
func startEtcd(ctx context.Context, _ string) (map[string]string, error) {
	program, env, err := Debian(ctx, "/usr/bin/etcd", "etcd-server")
	if err != nil {
		return nil, err
	}
	ports := freePorts(2)
	clients, peers := "http://"+loopback(ports[0]), "http://"+loopback(ports[1])
	if err := define(etcdServer, server{
		Args: []string{
			program, "--name=sluice", "--data-dir=data", "--initial-cluster=sluice=" + peers,
			"--listen-client-urls=" + clients, "--advertise-client-urls=" + clients, "--listen-peer-urls=" + peers, "--initial-advertise-peer-urls=" + peers,
		},
		Env: env, Address: loopback(ports[0]), Says: "ready to serve client requests",
	}); err != nil {
		return nil, err
	}
	return map[string]string{"ETCD_ENDPOINTS": clients}, start(ctx, etcdServer)
}

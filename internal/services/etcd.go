package services

import (
	"context"
	"path/filepath"
)

// etcdServer serves ETCD_ENDPOINTS.
const etcdServer = "etcd/etcd"

// startEtcd starts a cluster of one member.
func startEtcd(ctx context.Context, _ string) (map[string]string, error) {
	programs, err := condaPrograms(ctx, "etcd=3.4.16")
	if err != nil {
		return nil, err
	}
	ports := freePorts(2)
	clients, peers := "http://"+loopback(ports[0]), "http://"+loopback(ports[1])
	if err := define(etcdServer, server{
		Args: []string{
			filepath.Join(programs, "etcd"), "--name=sluice", "--data-dir=data", "--initial-cluster=sluice=" + peers,
			"--listen-client-urls=" + clients, "--advertise-client-urls=" + clients, "--listen-peer-urls=" + peers, "--initial-advertise-peer-urls=" + peers,
		},
		Address: loopback(ports[0]), Says: "ready to serve client requests",
	}); err != nil {
		return nil, err
	}
	return map[string]string{"ETCD_ENDPOINTS": clients}, start(ctx, etcdServer)
}

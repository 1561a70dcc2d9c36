package testfleet

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Context is one context of a kubeconfig.
type Context struct {
	Name, Namespace string
	// Config gives the server, its certificate, and a token or an ExecProvider.
	Config *rest.Config
}

// WriteKubeconfig writes a kubeconfig with the given contexts. The first is the
// current one, so that a kubectl run without --context stays inside the fleet.
func WriteKubeconfig(path string, contexts ...Context) error {
	file := clientcmdapi.NewConfig()
	for _, entry := range contexts {
		name, config := entry.Name, entry.Config
		file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: config.BearerToken, Exec: config.ExecProvider}
		file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: entry.Namespace}
		if file.CurrentContext == "" {
			file.CurrentContext = name
		}
	}
	return clientcmd.WriteToFile(*file, path)
}

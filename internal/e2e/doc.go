// Package e2e tests the plugin as a user runs it: as a process, with files and
// a kubeconfig, against real clusters.
package e2e

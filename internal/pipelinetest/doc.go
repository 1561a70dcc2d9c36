// Package pipelinetest tests the safety decisions between the command line and one cluster, on stand-in servers.
//
// The tests need only Go. They know nothing of the plugin but commands.Main, and judge it by its exit code,
// its requests and what the clusters hold afterwards. They run one at a time, because Main sets klog's globals.
package pipelinetest

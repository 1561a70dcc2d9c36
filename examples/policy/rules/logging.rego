package main

deny contains "debug logs hold personal data" if {
	input.data.LOG_LEVEL == "debug"
	data.cluster.labels.region != "europe"
}

package render

// checkPolicies has the last word on what each cluster gets.
func (e *evaluation) checkPolicies() {
}

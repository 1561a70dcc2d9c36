package apply

// warnings are what a session has to say beside the outcome of its objects. Its parts share one.
type warnings struct{ texts []string }

func (w *warnings) add(texts ...string) { w.texts = append(w.texts, texts...) }

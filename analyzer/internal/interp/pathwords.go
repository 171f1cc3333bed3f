package interp

// PathWords returns texts of which every labelled path contains one.
func (v *Vocabulary) PathWords() (words []string) {
	for _, label := range v.labels {
		for _, glob := range label.include {
			words = append(words, glob.literal)
		}
	}
	return words
}

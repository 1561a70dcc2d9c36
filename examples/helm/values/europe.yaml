greeting: Bonjour

greeting: Howdy

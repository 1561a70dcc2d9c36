greeting: Konnichiwa

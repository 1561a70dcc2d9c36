// Command picture turns coloured terminal output into an SVG, for the README.
package main

import (
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"
)

const cellWidth, lineHeight, margin = 8.45, 20, 16

func main() {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	colours := map[string]string{"31": "#ff7b72", "32": "#7ee787", "33": "#e3b341"}
	escape := regexp.MustCompile("\x1b\\[([0-9;]*)m")
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(input), "\r", "")), "\n")
	var body strings.Builder
	widest := 0
	for i, line := range lines {
		widest = max(widest, utf8.RuneCountInString(escape.ReplaceAllString(line, "")))
		spans := escape.ReplaceAllStringFunc(html.EscapeString(line), func(code string) string {
			if colour, ok := colours[escape.FindStringSubmatch(code)[1]]; ok {
				return `</tspan><tspan fill="` + colour + `">`
			}
			return "</tspan><tspan>"
		})
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" xml:space=\"preserve\"><tspan>%s</tspan></text>\n", margin, margin+lineHeight*i+14, spans)
	}
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14" fill="#e6edf3">
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
%s</svg>
`, float64(widest)*cellWidth+2*margin, len(lines)*lineHeight+2*margin, &body)
}

package bootstrap

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// nodeConfigStart goes by the first line that is no comment, so that a broken NodeConfig is refused and not run as a script.
	nodeConfigStart = regexp.MustCompile(`^(\s*#.*\n)*\s*(---|%YAML|\{\s*["']?\w+["']?\s*:|["']?(apiVersion|kind|metadata|spec)["']?\s*:)`)
	shellShebang    = regexp.MustCompile(`^#!.*\b(ba|da)?sh\b`)
)

// barePart types user data that has no MIME headers.
func barePart(body excerpt) mimePart {
	start := body.trimmed()
	for _, kind := range []struct{ prefix, mediaType string }{
		{"#!", mediaShellScript},
		{"#cloud-config-archive", "text/cloud-config-archive"},
		{"#cloud-config", mediaCloudConfig},
		{"#cloud-boothook", mediaBoothook},
		{"#include-once", "text/x-include-once-url"},
		{"#include", "text/x-include-url"},
		{"## template: jinja", "text/jinja2"},
	} {
		if strings.HasPrefix(start.text, kind.prefix) {
			return textPart(kind.mediaType, start)
		}
	}
	if nodeConfigStart.MatchString(body.text) {
		return newMIMEPart(mediaNodeConfig, body)
	}
	return textPart(mediaShellScript, body)
}

func textPart(mediaType string, body excerpt) mimePart {
	charset := "us-ascii"
	if strings.ContainsFunc(body.text, func(r rune) bool { return r > unicode.MaxASCII }) {
		charset = "utf-8"
	}
	return newMIMEPart(mediaType+`; charset="`+charset+`"`, body)
}

// cloudInit is what cloud-init finds in user data.
type cloudInit struct {
	// scripts are those for a shell, in order.
	scripts []excerpt
	// nodeConfigs are of no use to it.
	nodeConfigs []excerpt
	warnings    []Warning
}

func readCloudInit(parts []mimePart) (cloudInit, error) {
	leaves, err := leafParts(parts, 0)
	if err != nil {
		return cloudInit{}, err
	}
	var found cloudInit
	for _, part := range leaves {
		content, err := part.content()
		if err != nil {
			return cloudInit{}, err
		}
		switch mediaType := part.mediaType(); {
		case mediaType == mediaNodeConfig:
			found.nodeConfigs = append(found.nodeConfigs, part.body)
		case mediaType == mediaCloudConfig && !strings.HasPrefix(content.text, "## template:"):
			commands, err := cloudConfigCommands(content)
			if err != nil {
				return cloudInit{}, err
			}
			found.scripts = append(found.scripts, commands...)
		case mediaType == mediaBoothook || shellShebang.MatchString(content.text):
			found.scripts = append(found.scripts, content)
		case mediaType == mediaShellScript && !strings.HasPrefix(content.text, "#!") && content.trimmed().text != "":
			found.scripts = append(found.scripts, content)
			found.warnings = append(found.warnings, content.warnf("cloud-init may not run a script that lacks an interpreter; make its first line #!/bin/bash"))
		}
	}
	return found, nil
}

// cloudConfigCommands checks a #cloud-config and returns its runcmd as one script, if it has any.
func cloudConfigCommands(content excerpt) ([]excerpt, error) {
	root, err := parseYAML(content)
	if err != nil {
		return nil, err
	}
	commands, found := yamlNodeAt(root, "runcmd")
	if !found {
		return nil, nil
	}
	var script strings.Builder
	for _, command := range commands.Content {
		script.WriteString(command.Value)
		for _, word := range command.Content {
			script.WriteString(quoteShell(word.Value) + " ")
		}
		script.WriteString("\n")
	}
	place := content.at(commands.Line, commands.Column)
	place.text, place.decoded = script.String(), true
	return []excerpt{place}, nil
}

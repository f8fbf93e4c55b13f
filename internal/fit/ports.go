package fit

import (
	"fmt"
	"net"
	"strconv"

	"tenon.sh/tenon/internal/model"
)

// portTies treats each host port as a cap of one on the pods that clash with it.
func (t *topology) portTies(shape *model.Shape) []tie {
	var ties []tie
	for _, port := range shape.HostPorts {
		description := fmt.Sprintf("host port %s/%s", net.JoinHostPort(port.IP, strconv.Itoa(int(port.Port))), port.Protocol)
		group := t.group(Group{kind: kindCap, Limit: 1, description: description, port: &port}, 0)
		ties = append(ties, tie{group: group, holds: true, strength: required})
	}
	return ties
}

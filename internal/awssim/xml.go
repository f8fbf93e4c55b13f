package awssim

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// xmlWriter spells the SDK's output structs as EC2 or IAM does.
type xmlWriter struct {
	bytes.Buffer
	ec2 bool
}

func (x *xmlWriter) element(name string, content func()) {
	x.WriteString("<" + name + ">")
	content()
	x.WriteString("</" + name + ">")
}

// value writes the content of an element, whose name is given.
func (x *xmlWriter) value(v reflect.Value, name string) {
	v = reflect.Indirect(v)
	if at, ok := v.Interface().(time.Time); ok {
		x.WriteString(at.UTC().Format("2006-01-02T15:04:05.000Z"))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, member := range v.Fields() {
			if field.IsExported() && field.Name != "ResultMetadata" && !member.IsZero() {
				name := x.nameOf(v.Type().Name(), field.Name)
				x.element(name, func() { x.value(member, name) })
			}
		}
	case reflect.Slice:
		item := "item"
		if !x.ec2 || name == "accelerators" {
			item = "member"
		}
		for i := range v.Len() {
			x.element(item, func() { x.value(v.Index(i), item) })
		}
	default:
		_ = xml.EscapeText(x, fmt.Append(nil, v.Interface())) // A buffer takes any input.
	}
}

func (x *xmlWriter) nameOf(owner, field string) string {
	if !x.ec2 {
		return field
	}
	switch owner + "." + field {
	case "Image.OwnerId":
		return "imageOwnerId"
	case "Image.State":
		return "imageState"
	case "Instance.State":
		return "instanceState"
	case "Instance.SecurityGroups":
		return "groupSet"
	case "DescribeSecurityGroupsOutput.SecurityGroups":
		return "securityGroupInfo"
	case "CreateFleetOutput.Instances":
		return "fleetInstanceSet"
	}
	switch field {
	case "Instances", "TerminatingInstances":
		return "instancesSet"
	case "Images", "Events", "SpotPriceHistory":
		field += "Set"
	case "InstanceStatuses":
		field = "InstanceStatusSet"
	case "Tags", "Errors", "Subnets", "Reservations", "InstanceTypes", "InstanceTypeOfferings", "CapacityReservations", "PlacementGroups", "NetworkInterfaces":
		field = strings.TrimSuffix(field, "s") + "Set"
	}
	return strings.ToLower(field[:1]) + field[1:]
}

package interruption

import (
	"encoding/json"
)

// A notice is EC2's word that an instance is in trouble.
type notice struct {
	instance string
	// kind is Karpenter's name for it, and reason that of its event.
	kind, reason, message string
	response              response
	// spent means that the capacity that the instance runs in is being taken back.
	spent bool
}

type response int

const (
	tellOnly response = iota
	// retire drains the node. The trouble is days away, so pods that may not be evicted need no other node yet.
	retire
	// drain also marks the claim as interrupted, so that all of its pods get room elsewhere.
	drain
	// force leaves no time for a drain, since the kubelet cannot be reached.
	force
)

// envelope is the part of an EventBridge event that is read.
type envelope struct {
	Version, Source string
	DetailType      string `json:"detail-type"`
	Detail          struct {
		Instance                          string `json:"instance-id"`
		State, Service, EventTypeCategory string
		AffectedEntities                  []struct{ EntityValue string }
	}
}

// noticesIn returns none for a message that is of no concern or cannot be read.
func noticesIn(body string) (notices []notice) {
	var e envelope
	if json.Unmarshal([]byte(body), &e) != nil || e.Version != "0" {
		return nil
	}
	one := func(kind, reason, message string, r response, spent bool) []notice {
		return []notice{{e.Detail.Instance, kind, reason, message, r, spent}}
	}
	switch e.Source + ": " + e.DetailType {
	case "aws.ec2: EC2 Spot Instance Interruption Warning":
		return one("spot_interrupted", "SpotInterrupted", "EC2 takes the spot instance back in two minutes", drain, true)
	case "aws.ec2: EC2 Capacity Reservation Instance Interruption Warning":
		return one("capacity_reservation_interrupted", "CapacityReservationInstanceInterrupted", "The reservation's owner takes the instance back in two minutes", drain, true)
	case "aws.ec2: EC2 Instance Rebalance Recommendation":
		return one("rebalance_recommendation", "SpotRebalanceRecommendation", "EC2 may soon take the spot instance back", tellOnly, false)
	case "aws.ec2: EC2 Instance State-change Notification":
		switch state := e.Detail.State; state {
		case "stopping", "stopped":
			return one("instance_stopped", "InstanceStopping", "The instance is "+state, drain, false)
		case "shutting-down", "terminated":
			return one("instance_terminated", "InstanceTerminating", "The instance is "+state, drain, false)
		}
	case "aws.health: AWS Health Event":
		if e.Detail.Service == "EC2" && e.Detail.EventTypeCategory == "scheduledChange" {
			for _, entity := range e.Detail.AffectedEntities {
				notices = append(notices, maintenance(entity.EntityValue, "scheduled_change"))
			}
		}
	}
	return notices
}

// maintenance is told both by the queue and by status checks, each under its own kind.
func maintenance(instance, kind string) notice {
	return notice{instance, kind, "InstanceUnhealthy", "AWS has scheduled maintenance of the instance", retire, false}
}

package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	karpv1 "tenon.sh/tenon/api/karpenter/v1"
	"tenon.sh/tenon/internal/taint"
)

const prefix = "sim.tenon.sh/"

// Annotations on a NodeClaim, and so on a pool's template, that vary its launch and boot.
const (
	// AnnotationJoinTaints is the exact taints that the Node joins with, as
	// key[=value]:Effect separated by commas, or "none".
	AnnotationJoinTaints = prefix + "join-taints"
	// AnnotationBootDelay is the time from the launch until the Node appears, or "never".
	AnnotationBootDelay = prefix + "boot-delay"
	// AnnotationNoCapacity, when "true", makes the launch find no capacity.
	AnnotationNoCapacity = prefix + "no-capacity"
	// AnnotationNoCapacityFor lists the offerings that are sold out, separated by commas. Each
	// entry is an instance type, a zone or a capacity type, or several of them joined by "/".
	AnnotationNoCapacityFor = prefix + "no-capacity-for"
	// AnnotationHiddenEviction is memory that the Node holds back beyond what its
	// class says, as a quantity or a percentage of its capacity.
	AnnotationHiddenEviction = prefix + "hidden-eviction"
	// AnnotationLaunchError makes every launch fail with this message.
	AnnotationLaunchError = prefix + "launch-error"
	// AnnotationReplyDelay is how long the launch that creates the instance takes to answer.
	AnnotationReplyDelay = prefix + "reply-delay"
)

// knobs are a claim's annotations, parsed. A nil pointer leaves the usual value.
type knobs struct {
	joinTaints  *[]corev1.Taint
	bootDelay   *time.Duration
	neverJoins  bool
	noCapacity  bool
	soldOut     soldOut
	hidden      hiddenMemory
	launchError string
	replyDelay  time.Duration
}

func knobsOf(claim *karpv1.NodeClaim) (knobs, error) {
	var k knobs
	for _, key := range slices.Sorted(maps.Keys(claim.Annotations)) {
		if err := k.set(key, strings.TrimSpace(claim.Annotations[key])); err != nil {
			return knobs{}, fmt.Errorf("annotation %s: %w", key, err)
		}
	}
	return k, nil
}

func (k *knobs) set(key, value string) (err error) {
	switch key {
	case AnnotationJoinTaints:
		k.joinTaints = new([]corev1.Taint)
		*k.joinTaints, err = parseTaints(value)
	case AnnotationBootDelay:
		k.neverJoins = strings.EqualFold(value, "never")
		if !k.neverJoins {
			k.bootDelay = new(time.Duration)
			*k.bootDelay, err = parseDelay(value)
		}
	case AnnotationNoCapacity:
		if k.noCapacity, err = strconv.ParseBool(value); err != nil {
			err = fmt.Errorf(`%q is not "true" or "false"`, value)
		}
	case AnnotationNoCapacityFor:
		k.soldOut = parseSoldOut(value)
	case AnnotationHiddenEviction:
		k.hidden, err = parseHiddenMemory(value)
	case AnnotationLaunchError:
		k.launchError = value
	case AnnotationReplyDelay:
		k.replyDelay, err = parseDelay(value)
	default:
		if strings.HasPrefix(key, prefix) {
			err = errors.New("unknown; use join-taints, boot-delay, no-capacity, no-capacity-for, hidden-eviction, launch-error or reply-delay")
		}
	}
	return err
}

func parseDelay(text string) (time.Duration, error) {
	delay, err := time.ParseDuration(text)
	if err != nil || delay < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 30s", text)
	}
	return delay, nil
}

func parseTaints(text string) ([]corev1.Taint, error) {
	if strings.EqualFold(text, "none") {
		return nil, nil
	}
	return taint.ParseList(text)
}

package workload

import (
	"fmt"
	"math/rand/v2"
)

// web is services with long-tailed replica counts. Half spread over zones, and
// some of the small ones keep one pod to a host.
func web(random *rand.Rand, pods int) []app {
	var apps []app
	for left := pods; left > 0; {
		// The cap keeps one service from being most of a small workload.
		replicas := min(max(1, int(logNormal(random, 7.5, 1.1))), max(8, pods/10), left)
		cpu := pick[int64](random, 100, 100, 250, 250, 500, 500, 1000, 1000, 2000, 4000)
		perCPU := pick[int64](random, 1024, 1024, 2048, 2048, 4096, 4096, 8192)
		apps = append(apps, app{
			name:     fmt.Sprintf("svc-%05d", len(apps)),
			replicas: replicas,
			size:     size{milliCPU: cpu, mebibytes: max(128, cpu*perCPU/1000)},
			rules:    rules{zoneSpread: random.IntN(2) == 0, onePerHost: random.Float64() < 0.15 && replicas <= 12},
		})
		left -= replicas
	}
	return apps
}

// batch is 30 unconstrained jobs, from compute-heavy to memory-heavy.
func batch(random *rand.Rand, pods int) []app {
	sizes := distinct(30, func() size {
		cpus := pick[int64](random, 1, 2, 2, 3, 4, 4, 6, 7, 8, 8, 15)
		return size{milliCPU: cpus * 1000, mebibytes: cpus * pick[int64](random, 512, 1024, 2048, 3072, 4096, 6144, 7168)}
	})
	return apportion("job", sizes, pods, func(size) float64 { return 1 + 19*random.Float64() })
}

// training is 110 task sizes, most with whole GPUs, of which a few have most of the pods.
func training(random *rand.Rand, pods int) []app {
	sizes := distinct(110, func() size {
		gpus := pick[int64](random, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 4, 8)
		cpus := pick[int64](random, 2, 3, 4, 6, 8, 10, 12, 14, 16, 24, 32)
		if gpus > 1 {
			cpus = gpus * pick[int64](random, 4, 6, 8, 11)
		}
		return size{milliCPU: cpus * 1000, mebibytes: cpus * 512 * (3 + random.Int64N(10)), gpus: gpus}
	})
	return apportion("task", sizes, pods, func(s size) float64 {
		// Tasks that take several GPUs are rare.
		return min(logNormal(random, 1, 2.2), 200) / float64(max(1, s.gpus*s.gpus))
	})
}

// unique gives every pod its own requests, which defeats grouping by shape.
func unique(random *rand.Rand, pods int) []app {
	sizes := distinct(pods, func() size {
		cpu := min(50+int64(logNormal(random, 500, 1)), 8000)
		return size{milliCPU: cpu, mebibytes: 64 + int64(float64(cpu)*min(logNormal(random, 2.5, 0.7), 12))}
	})
	return apportion("pod", sizes, pods, func(size) float64 { return 1 })
}

// diverse is a fifth each of five kinds of rule, in groups that mix pod sizes.
func diverse(random *rand.Rand, pods int) []app {
	kinds := []struct {
		name   string
		groups int
		rules  rules
	}{
		{"plain", 7, rules{}},
		{"zonespread", 7, rules{zoneSpread: true}},
		{"hostspread", 7, rules{hostSpread: true}},
		{"together", 7, rules{sameZone: true}},
		{"apart", 1, rules{onePerHost: true}},
	}
	var apps []app
	index := map[string]int{}
	for i := range pods {
		kind := kinds[i%len(kinds)]
		group := fmt.Sprintf("%s-%c", kind.name, 'a'+random.IntN(kind.groups))
		asked := size{milliCPU: pick[int64](random, 100, 250, 500, 1000, 1500), mebibytes: pick[int64](random, 100, 256, 512, 1024, 2048, 4096)}
		name := fmt.Sprintf("%s-%d-%d", group, asked.milliCPU, asked.mebibytes)
		if _, known := index[name]; !known {
			index[name] = len(apps)
			apps = append(apps, app{name: name, size: asked, rules: kind.rules, group: group})
		}
		apps[index[name]].replicas++
	}
	return apps
}

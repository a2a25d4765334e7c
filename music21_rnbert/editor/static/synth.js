// A soft, piano-like voice, made in the browser.

const PARTIALS = [0, 1, 0.5, 0.22, 0.14, 0.07, 0.04, 0.02];
const [ATTACK, RELEASE] = [0.006, 0.07]; // seconds
let audio, wave, output;

/** The audio's clock, in seconds. Browsers allow sound only after a key or a click. */
export function now() {
  if (!audio) {
    audio = new AudioContext();
    wave = audio.createPeriodicWave(new Float32Array(PARTIALS.length), Float32Array.from(PARTIALS));
  }
  if (audio.state === "suspended") audio.resume();
  return audio.currentTime;
}

/** Sound a MIDI pitch between two times of that clock. High notes die away sooner. */
export function strike(pitch, start, end) {
  if (!output) {
    output = new GainNode(audio);
    output.connect(new DynamicsCompressorNode(audio)).connect(audio.destination);
  }
  const frequency = 440 * 2 ** ((pitch - 69) / 12);
  const tone = new OscillatorNode(audio, { periodicWave: wave, frequency });
  const filter = new BiquadFilterNode(audio, { frequency: Math.min(9 * frequency, 9000) });
  const level = new GainNode(audio, { gain: 0 });
  filter.frequency.setTargetAtTime(Math.min(2 * frequency + 400, 9000), start, 0.5);
  level.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.16, start + ATTACK);
  level.gain.setTargetAtTime(0.03, start + ATTACK, 0.9 * 2 ** ((60 - pitch) / 30));
  level.gain.setTargetAtTime(0, Math.max(end, start + 2 * ATTACK), RELEASE);
  tone.connect(filter).connect(level).connect(output);
  tone.start(start);
  tone.stop(end + 8 * RELEASE);
}

/** Fade out all that sounds or is about to. */
export function silence() {
  output?.gain.setTargetAtTime(0, audio.currentTime, RELEASE / 3);
  output = null;
}

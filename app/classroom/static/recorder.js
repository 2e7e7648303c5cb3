// Recording from the microphone, in whatever format the browser makes: Saywell reads them all.

const LONGEST_MS = 180_000;
// These filters are made for calls. They eat fricatives and the starts of words.
const RAW = { echoCancellation: false, noiseSuppression: false };

/**
 * Gives `stop()`, and `finished`, a promise of the recording. `onLevel` gets the loudness, from 0 to 1.
 * `texts` holds the messages for a page that may not record.
 */
export async function startRecording(texts, onLevel = () => {}) {
  if (!navigator.mediaDevices) throw new Error(texts.insecure);
  const stream = await navigator.mediaDevices.getUserMedia({ audio: RAW }).catch(() => {
    throw new Error(texts.refused);
  });
  const recorder = new MediaRecorder(stream);
  const chunks = [];
  const stop = () => recorder.state === "recording" && recorder.stop();
  const limit = setTimeout(stop, LONGEST_MS);
  const stopMeter = meter(stream, onLevel);
  recorder.ondataavailable = (event) => chunks.push(event.data);
  const finished = new Promise((resolve) => {
    recorder.onstop = () => {
      clearTimeout(limit);
      stopMeter();
      stream.getTracks().forEach((track) => track.stop());
      resolve(new Blob(chunks, { type: chunks[0]?.type }));
    };
  });
  recorder.start();
  return { stop, finished };
}

function meter(stream, onLevel) {
  const context = new AudioContext();
  const analyser = new AnalyserNode(context);
  const samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    onLevel(Math.min(1, Math.sqrt(Math.max(...samples.map(Math.abs)))));
  }, 80);
  return () => {
    clearInterval(timer);
    context.close();
  };
}

import type { Job } from './measure.ts';

export interface Workload {
  title: string;
  job: Job;
  /** The peer of which our figures are given as a share comes first. */
  peers: string[];
  /** Whether its peak memory is of interest too. */
  showsMemory?: boolean;
}

const STREAMERS = ['openai', 'floor', 'openai-helper', 'vercel-ai', 'openai-agents'];
const LOOPS = ['openai', 'floor', 'vercel-ai', 'openai-agents'];
const warmUp = 'deltas 5';
const shortTurn = 'turn 1 100 0';

/** A job's `model` tells the server what to send. `turn 30 4000 0` is 30 calls, 4,000 characters a result, and no images. */
export const WORKLOADS: Record<string, Workload> = {
  turn: {
    title: '5 turns of 30 calls with 4 KB results',
    job: { method: 'turn', model: 'turn 30 4000 0', count: 5, warmUp: shortTurn },
    peers: LOOPS,
  },
  'turn-large': {
    title: '5 turns of 30 calls with 40 KB results',
    job: { method: 'turn', model: 'turn 30 40000 0', count: 5, warmUp: shortTurn },
    peers: LOOPS,
  },
  images: {
    title: 'A turn of 10 requests with 10 MB of images',
    job: { method: 'turn', model: 'turn 9 100 10', warmUp: shortTurn },
    peers: LOOPS,
    showsMemory: true,
  },
  long: {
    title: 'One stream of 50,000 deltas',
    job: { method: 'stream', model: 'deltas 50000', warmUp },
    peers: STREAMERS,
  },
  burst: {
    title: '500 streams, writes back to back',
    job: { method: 'stream', model: 'burst 200', count: 500, concurrent: true, warmUp },
    peers: STREAMERS,
    showsMemory: true,
  },
  paced: {
    title: '500 streams, a packet for each event',
    job: { method: 'stream', model: 'paced 200', count: 500, concurrent: true, warmUp },
    peers: STREAMERS,
    showsMemory: true,
  },
  tls: {
    title: '100 streams over TLS at 50 events a second',
    job: { method: 'stream', model: 'timed 100', count: 100, concurrent: true, tls: true, warmUp },
    peers: STREAMERS,
  },
  create: {
    title: '2,000 create() calls in a row',
    job: { method: 'create', model: 'deltas 50', count: 2000, warmUp },
    peers: LOOPS,
  },
  import: { title: 'Import and construction', job: {}, peers: LOOPS },
  first: {
    title: 'From import to the end of a first stream',
    job: { method: 'stream', model: 'deltas 20' },
    peers: STREAMERS,
  },
  string: {
    title: 'Partials of 200 KB: one long string',
    job: { method: 'partials', model: 'string 200000', warmUp: 'string 50' },
    peers: ['pi-ai'],
  },
  objects: {
    title: 'Partials of 200 KB: many small objects',
    job: { method: 'partials', model: 'objects 200000', warmUp: 'objects 50' },
    peers: ['pi-ai'],
  },
  relay: {
    title: '100 streams through relayTo()',
    job: { method: 'relay', model: 'paced 200', count: 100, concurrent: true, warmUp },
    peers: ['vercel-ai'],
  },
  'relay-web': {
    title: '100 streams through relay()',
    job: { method: 'relayWeb', model: 'paced 200', count: 100, concurrent: true, warmUp },
    peers: ['vercel-ai'],
  },
  'relay-turn': {
    title: '20 turns of 5 calls through relayTurn()',
    job: { method: 'relayTurn', model: 'turn 5 4000 0', count: 20, concurrent: true, warmUp: shortTurn },
    peers: ['vercel-ai'],
  },
  'relay-chat': {
    title: '20 such turns in the protocol of useChat',
    job: { method: 'relayChat', model: 'turn 5 4000 0', count: 20, concurrent: true, warmUp: shortTurn },
    peers: ['vercel-ai'],
  },
};

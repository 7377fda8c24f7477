import { describe, expect, it } from 'vitest';
import { withTracker } from '../../../src/transports/openrtb/trackers.js';

const URL = 'https://ads.example/i/t';
const PIXEL = `<img src="${URL}" width="1" height="1" alt="" style="display:none">`;
const IMPRESSION = `<Impression><![CDATA[${URL}]]></Impression>`;

const tracked = (fields: object, imp: object) =>
  withTracker({ price: 1, ext: { bidder: 'a', auction: 'r' }, ...fields }, { id: '1', ...imp }, URL);

describe('a tracker', () => {
  it.each([
    ['<b>$& ad</b><!--', `${PIXEL}<b>$& ad</b><!--`],
    ['\n<!DOCTYPE html><html></html>', `\n<!DOCTYPE html>${PIXEL}<html></html>`],
    [
      '<script>play("<VAST ><Ad><InLine></InLine>")</script>',
      `${PIXEL}<script>play("<VAST ><Ad><InLine></InLine>")</script>`,
    ],
    ['{not json} <b>ad</b>', `${PIXEL}{not json} <b>ad</b>`],
  ])('goes into the banner %j', (adm, expected) => {
    expect(tracked({ adm }, { banner: {}, video: {} }).adm).toBe(expected);
  });

  // @ marks where an impression belongs.
  it.each([
    '<?xml version="1.0"?>\n<VAST version="4.2"><Ad><InLine><AdSystem>é😀&amp;</AdSystem>@<Impression id="x">a</Impression><Impression/><Creatives/></InLine></Ad></VAST>',
    '<VAST><Ad><Wrapper><VASTAdTagURI><![CDATA[x?</Wrapper><Impression>]]></VASTAdTagURI><!-- <Impression> -->@<Creatives/></Wrapper></Ad></VAST>',
    '\uFEFF<VAST><Ad><Wrapper a=">"><Extensions><Impression/></Extensions>@</Wrapper></Ad><Ad><InLine>\n@<Impression/></InLine></Ad></VAST>',
    '<VAST><Ad><InLine><Error><![CDATA[e]]></Error ><![CDATA[x]]>@</InLine ></Ad></VAST>',
    '<VAST version="3.0"/>',
    'https://vast.example/tag?a=1',
  ])('goes into the VAST %j', (marked) => {
    const adm = marked.replaceAll('@', '');
    expect(tracked({ adm }, { banner: {}, video: {} }).adm).toBe(marked.replaceAll('@', IMPRESSION));
  });

  const event = { event: 1, method: 1, url: URL };
  it.each([
    ['1.1', { imptrackers: ['a'] }, { imptrackers: ['a', URL] }],
    ['1.2', { eventtrackers: [{ event: 2 }] }, { eventtrackers: [{ event: 2 }, event] }],
    ['1.1', { ver: '1.2' }, { ver: '1.2', imptrackers: [URL] }],
    [undefined, { native: { ver: '1.2' } }, { native: { ver: '1.2', eventtrackers: [event] } }],
    [undefined, { native: { imptrackers: null } }, { native: { imptrackers: [URL] } }],
  ])('goes into native %s markup %j, as text and as an object', (ver, ad, expected) => {
    const imp = { native: { ver } };
    expect(JSON.parse(tracked({ adm: JSON.stringify(ad) }, imp).adm!)).toEqual(expected);
    expect(tracked({ adm_native: ad }, imp).adm_native).toEqual(expected);
  });

  it('keeps long integers, and leaves broken native markup alone', () => {
    expect(tracked({ adm: '{"id":9007199254740993}' }, { native: {} }).adm).toContain('9007199254740993');
    expect(tracked({ adm: '{"id":' }, { native: {} }).adm).toBe('{"id":');
  });
});

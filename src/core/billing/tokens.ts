import { timingSafeEqual } from 'node:crypto';
import { hmac } from '../base/hmac.js';
import { Problem } from '../base/problem.js';

/** 132 bits, in base64url. */
const SIGNATURE_LENGTH = 22;

/** What a token lets its holder report on. It names neither the bidder nor the price, since browsers see it. */
export interface TokenClaim {
  auction: string;
  /** The win's place in `winners`. */
  winner: number;
  /** In minutes since 1970, on the market's clock. */
  expiryMinute: number;
}

function signatureOf(claimText: string, secret: string): string {
  // The market's secret also seeds draws, which the prefix keeps apart from tokens.
  return hmac(secret, `win token ${claimText}`).slice(0, SIGNATURE_LENGTH);
}

export function tokenFor({ auction, winner, expiryMinute }: TokenClaim, secret: string): string {
  const claimText = Buffer.from(`${expiryMinute} ${winner} ${auction}`).toString('base64url');
  return claimText + signatureOf(claimText, secret);
}

/** Throws for a token that this market did not make. */
export function claimOf(token: string, secret: string): TokenClaim {
  const claimText = token.slice(0, -SIGNATURE_LENGTH);
  const [given, expected] = [token.slice(-SIGNATURE_LENGTH), signatureOf(claimText, secret)].map((text) =>
    Buffer.from(text),
  );
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw new Problem('forbidden', 'the token is not one that this market gave to a winner');
  const [expiryMinute, winner, ...auction] = Buffer.from(claimText, 'base64url').toString().split(' ');
  return { auction: auction.join(' '), winner: Number(winner), expiryMinute: Number(expiryMinute) };
}

/** A stored answer with a token for each winner. Tokens are made afresh for a retry, and so need no storage. */
export function withTokens(answerJson: string, expiryMinute: number, secret: string): string {
  return expiryMinute === 0 ? answerJson : jsonWithTokens(JSON.parse(answerJson), expiryMinute, secret);
}

/** It adds the tokens to the answer that it is given. */
export function jsonWithTokens(
  answer: { id: string; winners: object[] },
  expiryMinute: number,
  secret: string,
): string {
  answer.winners = answer.winners.map((fields, winner) =>
    Object.assign({}, fields, { token: tokenFor({ auction: answer.id, winner, expiryMinute }, secret) }),
  );
  return JSON.stringify(answer);
}
